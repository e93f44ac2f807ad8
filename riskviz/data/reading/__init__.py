"""The steps of `read_table`: a workbook to text, text to a layout, and cells to values."""
