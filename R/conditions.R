# The call the user typed: the outermost one to a function of this package.
user_call <- function() {
  home <- environment(user_call)
  for (frame in seq_len(sys.nframe())) {
    if (identical(environment(sys.function(frame)), home)) {
      return(sys.call(frame))
    }
  }
}

# `cause` continues a sentence that starts with the argument's name. It is a
# sprintf() format for `...`; `fields` are kept in the condition.
stop_arg <- function(arg, cause, ..., fields = list()) {
  message <- paste0("`", arg, "` ", sprintf(cause, ...))
  condition <- c(list(message = message, call = user_call(), arg = arg), fields)
  class(condition) <- c("labelwise_error", "error", "condition")
  stop(condition)
}

# Refuses the first entry that is `bad`, if there is one. Each of `...` has a value for every entry,
# or one for all, and is evaluated only then.
refuse_first <- function(bad, arg, cause, ...) {
  at <- which(bad)[1L]
  if (!is.na(at)) {
    do.call(stop_arg, c(list(arg, cause), lapply(list(...), function(x) x[min(at, length(x))])))
  }
}

# Refuses the values `x`, if there are any. Their listing is the first value of the format.
refuse_any <- function(x, arg, cause, ..., quote = "", most = 5L) {
  if (length(x) > 0L) stop_arg(arg, cause, listing(x, quote, most), ...)
}

warn <- function(message, ...) {
  warning(warningCondition(sprintf(message, ...), class = "labelwise_warning", call = user_call()))
}

# As refuse_any(), for a warning.
warn_of_any <- function(x, message, ..., quote = "") {
  if (length(x) > 0L) warn(message, listing(x, quote), ...)
}

# Evaluates `code`, and blames a foreign error in it on the argument.
blame <- function(arg, code, cause = "could not be used") {
  withCallingHandlers(code, error = function(e) {
    if (!inherits(e, "labelwise_error")) {
      stop_arg(arg, "%s: %s", cause, conditionMessage(e))
    }
  })
}

quietly <- function(code) suppressWarnings(code, classes = "labelwise_warning")

warn_unconverged <- function(fit, max_iter) {
  if (fit$converged) {
    return(invisible())
  }
  if (fit$iterations >= max_iter) {
    return(warn("The fit did not converge in %d iterations; raise `max_iter`.", fit$iterations))
  }
  sizes <- abs(fit$labels$label[fit$labels$label != 0])
  warn(
    "The fit did not converge: after %s, no step raised the likelihood. %s",
    counted(fit$iterations, "iteration"),
    if (max(sizes, 0) > 1e6 * median(sizes) && !identical(fit$scale$transform, "log")) {
      "The labels differ too much in size for this scale; use `transform = \"log\"`."
    } else {
      "The labels may not tell all its options apart; try fewer."
    }
  )
}

# "a, b, c and 4 more"
listing <- function(x, quote = "", most = 5L) {
  shown <- paste0(quote, utils::head(x, most), quote, collapse = ", ")
  if (length(x) <= most) {
    return(shown)
  }
  sprintf("%s and %d more", shown, length(x) - most)
}

counted <- function(n, noun) {
  paste0(format(n, big.mark = ","), " ", noun, if (n != 1) "s")
}
