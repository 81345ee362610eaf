# Public panels of real raters with a reference truth. Most state no licence, so they are not
# shipped. LABELWISE_PANELS names a folder that holds <panel>/labels.csv (item, oracle, label)
# and <panel>/truth.csv (item, truth, covariates); docs/real-raters.md gives the sources.
panel_folder <- Sys.getenv("LABELWISE_PANELS")
if (!nzchar(panel_folder)) {
  message("Skipped: set LABELWISE_PANELS to the folder of the panels.")
  quit()
}

# The numeric panels, each with the range of its scale, or NULL if that has no ends.
panel_ranges <- list(
  emotion = c(0, 100), valence = c(-100, 100), wordsim = c(0, 10), movies = c(0, 10),
  web = c(1, 5), adult = c(1, 4), politifact100 = c(0, 100), soyrust = c(0, 100),
  science = c(0, 1), summeval = c(1, 5), summ_fluency = c(1, 5), hanna = c(1, 5),
  prompts = c(1, 5), m3_monthly = NULL, spf_cpi = NULL, flusight = c(0, Inf),
  politifact6 = c(0, 5), calories = c(0, Inf), cebab = c(1, 5), m3_yearly = NULL,
  spf_unemp = NULL, electricity = NULL
)
# These shaped no rule of the model. Change no code because of them.
set_aside <- c("cebab", "spf_unemp", "electricity")

read_panel <- function(name) {
  read <- function(file) read.csv(file.path(panel_folder, name, file))
  list(
    name = paste0(name, if (name %in% set_aside) " (set aside)"), labels = read("labels.csv"),
    truth = read("truth.csv"), range = panel_ranges[[name]]
  )
}

fit_panel <- function(panel, f = oracle_fit, ..., formula = label ~ 1) {
  suppressWarnings(f(formula, panel$labels, item = "item", oracle = "oracle", ...))
}

# A value for each item, named by it.
estimates <- function(fit) with(consensus_labels(fit), setNames(estimate, item))

by_item <- function(panel, f) tapply(panel$labels$label, panel$labels$item, f)

panel_rmse <- function(panel, estimate, truth = panel$truth) {
  sqrt(mean((estimate[as.character(truth$item)] - truth$truth)^2))
}

geometric_mean <- function(x) exp(mean(log(x)))
