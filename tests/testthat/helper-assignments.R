# Who labels what, for the sweep. `said` holds the label that each oracle (a column) would give to
# each item, and `job` the items' `value` and `hard`ness. Each rule returns which labels are given.

# One oracle for each item, dealt out evenly from `among`.
dealt <- function(said, among = seq_len(ncol(said))) {
  col(said) == among[sample(rep_len(seq_along(among), nrow(said)))]
}

# Adds to the `items` one more of the oracles `among`, where one is left.
with_another <- function(given, items, among = seq_len(ncol(given))) {
  draw <- matrix(runif(length(given)), nrow(given)) * (!given & col(given) %in% among)
  given | (draw > 0 & draw == apply(draw, 1, max) & row(given) %in% items)
}

# Sets of equal size, in the order of the items' values as seen through noise.
streamed <- function(value, sets, noise) {
  ceiling(rank(value + rnorm(length(value), sd = noise)) * sets / length(value))
}

assignments <- list(
  everyone = function(said, job) !is.na(said),
  random_pairs = function(said, job) with_another(dealt(said), seq_len(nrow(said))),
  second_marker_stopped = function(said, job) {
    col(said) == 1 | (dealt(said, 2:ncol(said)) & row(said) <= runif(1, 0.1, 0.6) * nrow(said))
  },
  common_scripts = function(said, job) dealt(said) | row(said) <= 5,
  streamed_sets = function(said, job) {
    given <- col(said) == streamed(job$value, ncol(said), 0.7)
    with_another(given, sample(nrow(said), nrow(said) / 5))
  },
  two_teams = function(said, job) {
    team <- streamed(job$value, 2, 1)
    given <- matrix(FALSE, nrow(said), ncol(said))
    for (side in c(1, 1, 2, 2)) {
      given <- with_another(given, which(team == side), seq(side, ncol(said), 2))
    }
    with_another(given, sample(nrow(said), nrow(said) / 12))
  },
  chain = function(said, job) {
    batch <- streamed(job$value, ncol(said) - 1, 1)
    col(said) == batch | col(said) == batch + 1
  },
  fails_again = function(said, job) {
    given <- dealt(said)
    with_another(given, which(rank(rowSums(said * given), ties.method = "r") <= nrow(said) / 4))
  },
  third_on_dispute = function(said, job) {
    given <- assignments$random_pairs(said[, seq_len(max(ncol(said) - 1, 2))], job)
    given <- cbind(given, matrix(FALSE, nrow(said), ncol(said) - ncol(given)))
    apart <- apply(ifelse(given, said, NA), 1, sd, na.rm = TRUE)
    given | (col(said) == ncol(said) & apart > quantile(apart, 0.75))
  },
  experts_on_hard = function(said, job) outer(job$hard > 1, !job$expert, "|"),
  crowd = function(said, job) {
    keen <- matrix(rexp(length(said)), nrow(said)) * col(said)
    t(apply(keen, 1, rank)) <= sample(2:4, nrow(said), replace = TRUE)
  },
  campaign_stopped = function(said, job) {
    names <- paste0("o", seq_len(ncol(said)))
    campaign <- label_campaign(~1, data.frame(id = seq_len(nrow(said))), names, labels_per_item = 2)
    asked <- open_requests(request_labels(campaign))
    cells <- cbind(asked$row, match(asked$oracle, names))
    done <- ave(cells[, 1], cells[, 2], FUN = function(x) seq_along(x) / length(x)) <=
      runif(ncol(said), 0.2, 1.1)[cells[, 2]]
    replace(is.na(said), cells[done, , drop = FALSE], TRUE)
  }
)
