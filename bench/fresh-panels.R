# The consensus on numeric panels that shaped no rule of the model; change no code because of them.
# The votes of the second table did shape one. All come from the CRAN packages metaggR and Mcomp.
source("bench/common.R")
source("bench/panel-peers.R")

crowd <- function(name, range) {
  part <- function(prefix) getExportedValue("metaggR", paste0(prefix, "_", name))
  estimates <- part("E")
  labels <- data.frame(
    item = rep(seq_along(estimates), lengths(estimates)), oracle = paste0("p", unlist(part("ID"))),
    label = unlist(estimates)
  )
  list(labels = labels, truth = part("THETA"), range = range)
}

# Each method's forecast of the next value of each series.
forecasts <- function(period) {
  series <- Filter(function(one) one$period == period, Mcomp::M3)
  wide <- sapply(Mcomp::M3Forecast, function(one) one[match(names(series), rownames(one)), 1L])
  labels <- data.frame(item = c(row(wide)), oracle = c(col(wide)), label = c(wide))
  list(labels = na.omit(labels), truth = sapply(series, function(one) one$xx[1L]))
}

# A probability of over a half is a vote that the event happens.
votes <- function(name) {
  panel <- crowd(name, NULL)
  panel$labels <- transform(subset(panel$labels, label != 0.5), label = label > 0.5)
  panel
}

against_truth <- function(panels, peers) {
  table <- by_case(names(panels), function(name) {
    panel <- panels[[name]]
    error <- function(estimate) {
      sqrt(mean((estimate[as.character(seq_along(panel$truth))] - panel$truth)^2))
    }
    found <- consensus_labels(suppressWarnings(
      oracle_fit(label ~ 1, panel$labels, item = "item", oracle = "oracle", range = panel$range)
    ))
    estimates <- c(
      list(oracle_fit = setNames(found$estimate, found$item)), lapply(peers, function(f) f(panel))
    )
    plain <- error(tapply(panel$labels$label, panel$labels$item, mean))
    sizes <- c(nrow(panel$labels), length(panel$truth), length(unique(panel$labels$oracle)))
    c(
      list(panel = name, `labels, items, oracles` = toString(sizes)),
      lapply(estimates, function(estimate) error(estimate) / plain)
    )
  })
  means <- exp(colMeans(log(table[-(1:2)])))
  rbind(table, c(list(panel = "**geometric mean**", `labels, items, oracles` = ""), means))
}

publish("fresh-numbers", digits = 3, against_truth(
  list(
    `grocery prices` = crowd("GROCERIES", c(0, Inf)),
    `coins, nested` = crowd("COINS_NESTED", 0:1),
    `coins, symmetric` = crowd("COINS_SYMMETRIC", 0:1),
    `coins, both` = crowd("COINS_NESTED_SYMMETRIC", 0:1),
    `basketball, round of 64` = crowd("NCAA_R64", 0:1),
    `basketball, round of 16` = crowd("NCAA_R16", 0:1),
    `M3, quarterly` = forecasts("QUARTERLY"), `M3, other` = forecasts("OTHER")
  ),
  list(lmer = crossed, median = function(panel) with(panel$labels, tapply(label, item, median)))
))

publish("fresh-votes", digits = 3, against_truth(
  c(
    list(`basketball, round of 64` = votes("NCAA_R64")),
    list(`basketball, round of 16` = votes("NCAA_R16")),
    setNames(lapply(paste0("GK_", 1:5), votes), paste("science, level", 1:5))
  ),
  list(`Dawid-Skene` = dawid_skene)
))
