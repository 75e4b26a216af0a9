"""Judge clusters against labels: scores, significance tests, CBDM retrieval, and the attention protocols."""
