"""Times weir beside other tools. Each cases_*.py here adds cases with harness.case."""
