# A family is all that knows what a label is. In R it is the class of a fit's `scale`, which has a
# method for each generic here; in C it is a table of functions (src/label/model.h).

# What the C family needs of the `used` labels of the table, which `labels` has renumbered.
encode_labels <- function(scale, table, used, labels) UseMethod("encode_labels")

# The expected label of the average oracle, as a curve over the true values; see label-curve.R.
expected_curve <- function(scale, labels, found) UseMethod("expected_curve")

# The labels that the table's oracles would give, from new readings on the model's scale.
report_labels <- function(scale, table, reading) UseMethod("report_labels")

# A sentence for print(), or NULL. `active` marks the oracles that gave labels.
describe_scale <- function(scale, active, digits) UseMethod("describe_scale")
