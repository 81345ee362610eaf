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

# `asks` names the argument that would remove the cause.
warn <- function(message, ..., asks = NULL) {
  warning(warningCondition(
    sprintf(message, ...),
    asks = asks,
    class = "labelwise_warning", call = user_call()
  ))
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

warn_unconverged <- function(fit) {
  if (!fit$converged) {
    warn(
      "The fit did not converge in %d iterations; raise `max_iter`.",
      fit$iterations
    )
  }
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
