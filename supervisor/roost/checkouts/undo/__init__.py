"""Taking turns back, and bringing them back again."""
