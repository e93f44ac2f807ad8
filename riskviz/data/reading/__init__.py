"""The steps of `read_table`: bytes to text, text to rows, rows to a table, cells to values."""
