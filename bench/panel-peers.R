# What a user would do with a panel instead. Each estimate is named by its item.

fit_crossed <- function(panel) {
  suppressMessages(suppressWarnings(lme4::lmer(label ~ (1 | item) + (1 | oracle), panel$labels)))
}

crossed <- function(panel) {
  items <- coef(fit_crossed(panel))$item
  setNames(items[[1L]], rownames(items))
}

# Dawid and Skene's EM with a tenth of a prior count per cell, and each item's expected class.
# It needs a scale of few values.
dawid_skene <- function(panel) {
  labels <- panel$labels
  values <- sort(unique(labels$label))
  if (length(values) > 25L) {
    return(NA)
  }
  given <- match(labels$label, values)
  item <- factor(labels$item)
  cell <- factor(paste(labels$oracle, given))
  belief <- rowsum(diag(length(values))[given, ], item)
  for (step in 1:50) {
    belief <- belief / rowSums(belief)
    own <- belief[item, ]
    chance <- (rowsum(own, cell)[cell, ] + 0.1) /
      (rowsum(own, labels$oracle)[labels$oracle, ] + 0.1 * length(values))
    logs <- sweep(rowsum(log(chance), item), 2L, log(colMeans(belief) + 1e-9), "+")
    belief <- exp(logs - apply(logs, 1L, max))
  }
  drop(belief %*% values) / rowSums(belief)
}
