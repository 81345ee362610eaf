# A family is all that knows what a label is. In R it is the class of a fit's `scale`, which has a
# method for each generic here; in C it is a table of functions (src/oracle/model.h). Grades and
# comparisons inherit from numbers whatever they do alike.

# A design's `kind` is the scale before any fit, and is NULL for numbers.

# The labels as one table; see oracle-table.R.
tabulate_labels <- function(kind, design) UseMethod("tabulate_labels")

# The `options`, less any that the design cannot tell.
possible_options <- function(kind, design, options) UseMethod("possible_options")

#' @export
possible_options.default <- function(kind, design, options) options

# Whether each label is of one item, as it is for a fit without a scale.
labels_items <- function(scale) UseMethod("labels_items")

#' @export
labels_items.default <- function(scale) TRUE

# The scale on which the table's labels are read.
label_scale <- function(kind, table, options) UseMethod("label_scale")

# The table, with each oracle's repeats on an item as one label; see oracle-repeats.R.
merge_repeats <- function(scale, table, spec) UseMethod("merge_repeats")

# What the C family needs of the `used` labels of the table, which `labels` has renumbered. Its
# `constants` come back within `frozen` when new labels are scored.
encode_labels <- function(scale, table, used, labels, frozen) UseMethod("encode_labels")

# The scale, with what was `found` of the family's own parameters.
fitted_scale <- function(scale, labels, found) UseMethod("fitted_scale")

#' @export
fitted_scale.number_scale <- function(scale, labels, found) scale

# What was `found`, with the family's own `beliefs` about each item. For new items, `from` numbers
# their oracles as the fit does.
family_beliefs <- function(scale, labels, found, from = NULL) UseMethod("family_beliefs")

# The mean label as a function of an item's true value, and of the regression; see label-link.R.
item_link <- function(scale, labels, found) UseMethod("item_link")
regression_link <- function(scale, labels, found) UseMethod("regression_link")

# The labels on the model's scale.
label_readings <- function(scale, table) UseMethod("label_readings")

# What each label's oracle would say on average, if it read this with noise of this sd.
expected_labels <- function(scale, table, reading, sd) UseMethod("expected_labels")

# The labels that the table's oracles would give, from new readings on the model's scale.
report_labels <- function(scale, table, reading) UseMethod("report_labels")

# The same for the average oracle of a fit that has a `link`. Numbers are rounded only to an end.
typical_labels <- function(scale, fit, reading) UseMethod("typical_labels")

# The fit, with whatever its items' values have in common.
joined_items <- function(scale, fit) UseMethod("joined_items")

#' @export
joined_items.number_scale <- function(scale, fit) fit

# The columns of consensus_labels() that a fit stores.
item_consensus <- function(scale, fit) UseMethod("item_consensus")

# Each item's interval, as two columns.
item_limits <- function(scale, fit, level) UseMethod("item_limits")

# Each true value's `mean`, `sd` and `df`, given its labels; and with a cut, `p_above`.
item_law <- function(scale, fit, cut = NULL) UseMethod("item_law")

# The table of oracle_quality(), with what a user of these labels reads.
oracle_columns <- function(scale, quality, fit, level) UseMethod("oracle_columns")

# The result of oracle_agreement().
panel_agreement <- function(scale, fit, level) UseMethod("panel_agreement")

# What the known items `at` change; see truth.R.
calibrate_items <- function(scale, fit, at) UseMethod("calibrate_items")

# The `consensus` and `interval` of a panel's items under a stored calibration.
apply_calibration <- function(scale, fit, calibration) UseMethod("apply_calibration")

# Each item's `value` from its own labels, without any pull to the mean, and the `var` of that.
item_evidence <- function(scale, latent) UseMethod("item_evidence")

# For true values of this normal law: their mean in the user's units or, with a cut, their chance of
# lying above it.
expected_truth <- function(scale, fit, mean, sd, cut) UseMethod("expected_truth")

# Warns of what the labels ask for.
advise <- function(scale, fit) UseMethod("advise")

# Sentences for print().
describe_scale <- function(scale, fit, digits) UseMethod("describe_scale")

# What each label is about, given the items' true values.
as_read <- function(scale, table, truth) UseMethod("as_read")

# The table of label_errors(), from one with a row for each of the table's labels.
shown_labels <- function(scale, labels, table) UseMethod("shown_labels")

# The columns of consensus_labels() that rank items of this `law`.
item_ranks <- function(scale, fit, law, level) UseMethod("item_ranks")
