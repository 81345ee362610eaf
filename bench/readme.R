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

swept <- function(kind) {
  all <- function(column) cell(paste0("sweep-", kind), "all", column)
  sprintf("%.2f; %d of %d fail", all("median ratio"), all("fail"), all("studies"))
}

publish("headline", as.data.frame(rbind(
  c(
    Job = "A consensus of real raters' scores", `Compared with` = "their plain mean",
    `Set aside` = ratio("panels", "mean, set aside", "oracle_fit"),
    `Developed on` = ratio("panels", "mean, developed on", "oracle_fit")
  ),
  c("The sweep: marks", "their plain mean", swept("numbers"), ""),
  c("The sweep: grades and passes", "their plain mean", swept("grades"), ""),
  c("The sweep: comparisons", "a probit regression", swept("pairs"), ""),
  c("The sweep: regressions on real shapes", "`lm()` on the items' means", swept("shapes"), ""),
  c("The sweep: lines with wrong labels", "`lm()` on the sound labels", swept("lines"), ""),
  c(
    "A real regression with sound labels", "`lm()`", "", ratio("real-robust", "none", "robust_lm")
  ),
  c(
    "The pools: a curve from 100 chosen rows", "`ranger` on random rows",
    ratio("pools", "set aside", "/ ranger"), ratio("pools", "developed on", "/ ranger")
  )
)))
