- id: dpverify
  name: dpverify check
  description: Check every step of the maths in LaTeX, Markdown and notebooks.
  entry: dpverify check
  language: python
  files: '\.(tex|md|markdown|ipynb)$'
  # One run sees all the files, so a chapter is not reported again with the file that includes it.
  require_serial: true
