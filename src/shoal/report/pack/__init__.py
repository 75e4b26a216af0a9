"""The pack that is sent each period: its content, and that content as a workbook and as slides."""
