"""OpenSearch aggregations over DataFrames, in-process."""
