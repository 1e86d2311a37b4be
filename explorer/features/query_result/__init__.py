"""The result for the query: the answer panel and the Working tab."""
