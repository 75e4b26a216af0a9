"""Turn a run's tables into the HTML page, figures, metrics, a workbook and slides."""
