"""`symverify report`: a self-contained site of outcomes, in a folder that may hold other files."""
