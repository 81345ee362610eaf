# What a fit found, in sentences: how well the items are told apart, and which oracles differ.

findings <- function(fit, quality) {
  if (!fit$overlap) {
    return(character())
  }
  if (is_material(fit)) {
    return(material_findings(fit))
  }
  reliability <- consensus_share(fit)
  se <- fit$consensus$se[which(fit$consensus$se > 0)]
  differs <- differences(quality, fit)
  named <- vapply(Filter(any, differs), function(at) listing(quality$oracle[at], most = 12L), "")
  c(
    if (length(se) > 0L && is.finite(reliability)) {
      sprintf(
        "The consensus has a reliability of %.2f. It varies between items with sd %s, and %s %s.",
        reliability,
        format(sqrt(item_moments(fit$consensus$estimate, fit$latent)$var), digits = 2L),
        "its standard error for a typical item is", format(median(se), digits = 2L)
      )
    },
    sprintf("%s: %s.", names(named), named),
    if (length(named) == 0L && sum(quality$n > 0L) > 1L) "No oracle clearly differs from the rest."
  )
}

# The consensus's reliability: the share of the true values' variance that it recovers. With known
# values, its error includes what the oracles share.
consensus_share <- function(fit) {
  parts <- if (is.null(fit$known)) {
    consensus_prior(fit$latent)
  } else {
    open <- fit$consensus[which(fit$consensus$se > 0), ]
    list(var = var(open$estimate), noise = mean(open$se^2))
  }
  parts$var / (parts$var + parts$noise)
}

# For each way to differ, the oracles that do so clearly. Their 95% intervals are widened by
# Bonferroni's rule, so that among equals none is named.
differences <- function(quality, fit) {
  widen <- qnorm(1 - 0.025 / max(sum(quality$n > 0L), 1L)) / qnorm(0.975)
  side <- function(name, scale = identity) {
    x <- lapply(quality[paste0(name, c("", "_low", "_high"))], scale)
    apart <- x[[1L]] - median(x[[1L]], na.rm = TRUE)
    clear <- function(reach) abs(apart) > widen * against_rest(reach)
    above <- apart > 0 & clear(x[[1L]] - x[[2L]])
    below <- apart < 0 & clear(x[[3L]] - x[[1L]])
    above %in% TRUE - below %in% TRUE
  }
  # An idle oracle has a low slope, and its labels say under a fifth of what a typical one does.
  information <- fit$oracles$information
  faint <- information < median(information[fit$table$oracle], na.rm = TRUE) / 5
  reversed <- (quality$slope_high < 0) %in% TRUE
  idle <- (faint & (quality$slope < 0.5 | quality$error_rate > 0.5)) %in% TRUE & !reversed
  # One who agrees with the consensus is neither high nor low.
  offset <- side("offset") * !(quality$offset_low < 0 & quality$offset_high > 0) %in% TRUE
  noise <- side("sd", log) * !(idle | reversed)
  sides <- offset_words(fit$scale)[c("high", "low")]
  setNames(
    list(offset > 0, offset < 0, noise < 0, noise > 0, idle, reversed),
    c(sides, "More precise", "Noisier", "Hardly following the items", "Reading the scale backwards")
  )
}

# How far each oracle's interval reaches, for a comparison with the median oracle. A reference's
# offset or a known sd is exact, but the rest are not. The median of two lies halfway between them.
against_rest <- function(reach) {
  exact <- which(reach < 1e-9 * max(reach[is.finite(reach)], 0))
  if (length(exact) == 0L) {
    return(reach)
  }
  replace(reach, exact, median(reach[-exact], na.rm = TRUE)) / (1 + (sum(!is.na(reach)) == 2L))
}

# What an oracle's offset means: when it is `high` or `low`, and on an `axis`.
offset_words <- function(scale) {
  if (labels_items(scale)) {
    c(high = "Higher than the rest", low = "Lower than the rest", axis = "Offset (low on the left)")
  } else {
    sides <- paste("Leaning to the", c("first", "second"), "item")
    c(high = sides[1L], low = sides[2L], axis = "Lean to first")
  }
}
