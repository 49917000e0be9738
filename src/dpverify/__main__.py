from dpverify.cli import main

main()
