library(testthat)
library(labelwise)

test_check("labelwise")
