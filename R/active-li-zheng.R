# Method "li-zheng" of active_lm(). Each round's fit depends on the last round's, so this is no
# method of robust_lm(). src/papers/screening.h says how a round screens.

# robust_options(), and this method too. It takes the settings of "screened".
loop_options <- function(..., method = "mixture", batch_size = 10L) {
  # "l" abbreviates "l1".
  if (!identical(method, "l")) {
    method <- check_choice(method, c("mixture", "screened", "l1", "uspacor", "li-zheng"))
  }
  if (method != "li-zheng") {
    return(robust_options(..., method = method))
  }
  options <- robust_options(..., method = "screened")
  if (is.na(options$settings$noise_sd)) {
    stop_arg("noise_sd", paste(
      "must be given for method \"li-zheng\", as the paper takes the noise to be known.",
      "Method \"screened\" estimates it."
    ))
  }
  options$method <- method
  options$batch_size <- batch_size
  options
}

# Takes the rounds that `fit` has not seen. Only the last of them may warn.
fit_li_zheng <- function(design, options, call, fit = NULL) {
  ends <- round_ends(design$round, options$batch_size)
  for (n in ends[ends > NROW(fit$labels)]) {
    known <- first_labels(design, n)
    if (n == nrow(design$x)) {
      fit <- li_zheng_round(known, options, call, fit)
    } else if (any(known$x != 0)) {
      fit <- quietly(li_zheng_round(known, options, call, fit))
    }
  }
  fit
}

# How many labels there are after each round. Those held at the start, in round 0, count as having
# come in batches, so a loop that is resumed takes the path of one that never stopped.
round_ends <- function(round, batch_size) {
  held <- seq_len(sum(round == 0L))
  sort(union(held[held %% batch_size == 0L], which(!duplicated(round, fromLast = TRUE))))
}

first_labels <- function(design, n) {
  first <- seq_len(n)
  design[c("x", "y")] <- lapply(design[c("x", "y")], function(m) m[first, , drop = FALSE])
  vectors <- c("rows", "names", "offset", "round")
  design[vectors] <- lapply(design[vectors], `[`, first)
  design
}

# Steps 2b and 2c. The fit holds all the labels, and flags those that were screened out.
li_zheng_round <- function(design, options, call, last) {
  label <- design$y[, 1L]
  screen <- .Call(
    C_screen_labels, design$x, label - design$offset,
    last$coefficients %||% numeric(ncol(design$x)), as.double(last$outliers), options$settings
  )
  keep <- screen$keep == 1
  options$settings <- replace(screen[names(options$settings)], "error_rate", screen$target_rate)
  design$weights <- screen$keep
  fit <- fit_robust(design, options, call)

  # Suppression saw only the labels kept, so its error rate is the one that screening left.
  fit$settings[["target_rate"]] <- fit$settings[["error_rate"]]
  if (!all(keep)) fit$settings[["error_rate"]] <- screen$error_rate
  fit$labels <- label_table(
    design$rows, colnames(design$y), label, unname(fit$fitted.values),
    replace(rep(1, length(keep)), keep, fit$labels$probability)
  )
  fit$outliers <- replace(unname(fit$residuals), keep, fit$outliers)
  fit["weights"] <- list(NULL)
  fit$nobs <- length(keep)
  fit
}
