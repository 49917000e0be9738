"""The judge: turns what the two engines find into verdicts."""
