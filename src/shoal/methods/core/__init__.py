"""What all methods share: the contract, and the parts that several use."""
