"""What every task is made of: its interface, its `Step`, and the measures and rewards of that."""
