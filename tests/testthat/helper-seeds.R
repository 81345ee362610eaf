# LABELWISE_SEED_SHIFT moves every seed of the tests, none of which may rest on a lucky one.
seed_shift <- 10007L * as.integer(Sys.getenv("LABELWISE_SEED_SHIFT", "0"))
set.seed <- function(seed) base::set.seed(seed + seed_shift) # nolint: object_name_linter.
