"""What a terminal does, without any I/O: screens, rows, and the bytes that stand for keys."""
