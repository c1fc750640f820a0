"""One run on several hosts. Ray places the cases, moves the data and notices a lost host."""
