# The README's table, from those that the other benchmarks have written in docs/.
source("bench/common.R")
lines <- unlist(lapply(list.files("docs", "[.]md$", full.names = TRUE), readLines))

published <- function(name) {
  rest <- lines[-seq_len(match(sprintf("<!-- %s -->", name), lines))]
  rows <- gsub("^[|]|[|]$|[*]", "", rest[seq_len(match("<!-- end -->", rest) - 1L)][-2L])
  read.table(
    text = rows, sep = "|", header = TRUE, quote = "", strip.white = TRUE, check.names = FALSE
  )
}

cell <- function(name, row, column) {
  table <- published(name)
  table[startsWith(table[[1L]], row), column]
}

ratio <- function(name, row, column) sprintf("%.2f", cell(name, row, column))

# The mean percentage over some kinds of error, on the tables that were set aside.
off_line <- function(column, spoilt) {
  table <- published("shapes-lines")
  rows <- table$tables == "set aside" & (table$labels != "none") == spoilt
  sprintf("%.0f%%", mean(table[rows, column]))
}

line_row <- function(job, spoilt) {
  c(
    job, "Fits more than a standard error from `lm()` on the sound labels",
    off_line("over 1, %", spoilt), paste("`lmrob()`:", off_line("lmrob: over 1, %", spoilt))
  )
}

headline <- as.data.frame(rbind(
  line_row("A line through 3% to 20% wrong labels", TRUE),
  line_row("A line through sound labels", FALSE),
  c(
    "A consensus of raters' scores", "Error against the truth, over that of their mean",
    ratio("panels", "mean, set aside", "oracle_fit"),
    paste("`lmer()`:", ratio("panels", "mean, set aside", "lmer"))
  ),
  c(
    "A curve from 100 labels", "Test error, over the peer's",
    ratio("pools", "set aside", "/ ranger"), "`ranger` on random rows: 1"
  )
))
publish("headline", setNames(headline, c("Job", "Measure", "labelwise", "Peer")))
