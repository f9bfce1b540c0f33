"""Reading a CSV, Excel or Parquet table as samples, and writing it back with new rows.

`formats.read_sheet` returns a `Sheet`, whose `Frame` has the cells as text. `inference.ColumnTypeInferrer` converts
them to typed `columns`, and `table.Table` assembles those into samples.
"""
