# What a saved campaign and its sheets depend on. To change any of it, raise the
# version, migrate in check_campaign(), and add a fixture to the tests.
campaign_format <- 1L

check_campaign <- function(campaign, arg = "campaign") {
  check_class(campaign, "label_campaign", "label_campaign()", arg)
  if (!isTRUE(campaign$format <= campaign_format)) {
    stop_arg(arg, "was saved by a later release of labelwise; update the package.")
  }
  campaign
}

# Writes the constants that the terms use into them, and drops their environment.
portable_blueprint <- function(blueprint, n_rows) {
  terms <- blueprint$terms
  if (is.null(terms)) {
    return(blueprint)
  }
  outside <- setdiff(all.vars(terms), blueprint$variables)
  values <- Filter(Negate(is.null), sapply(outside, get0, environment(terms), simplify = FALSE))
  for (name in names(values)) {
    if (!is.atomic(values[[name]]) || NROW(values[[name]]) == n_rows) {
      stop_arg("formula", "uses `%s`, which must be a column of the pool or a constant.", name)
    }
  }
  attr(terms, "predvars") <- do.call(substitute, list(attr(terms, "predvars"), values))
  environment(terms) <- baseenv()
  blueprint$terms <- terms
  blueprint
}

# No vowels, so that no code is a word.
code_letters <- strsplit("bcdfghjkmnpqrstv", "")[[1L]]

request_pattern <- "[a-z]{5}-[0-9]+-[a-z]{3}"

# Five letters that stand for the campaign as it was set up. Running the same
# script again gives the same code, so its sheets still fit.
campaign_code <- function(campaign) {
  settings <- campaign[c("name", "id", "oracles", "budget", "labels_per_item", "range")]
  content <- list(settings, c(campaign$pool), colnames(campaign$design$x))
  file <- tempfile()
  on.exit(unlink(file))
  # The first 14 bytes hold R's version.
  writeBin(serialize(content, NULL, version = 2L)[-(1:14)], file)
  digits <- strtoi(substring(tools::md5sum(file), 1:5, 1:5), 16L)
  paste(code_letters[digits + 1L], collapse = "")
}

# Such as "kqbtd-17-hms": the campaign, the request's number, and a check on its
# row and oracle. The check exposes a sheet from another copy of the campaign.
request_ids <- function(campaign, number = seq_len(nrow(campaign$requests))) {
  asked <- campaign$requests[number, ]
  oracle <- match(asked$oracle, campaign$oracles$oracle)
  check <- (1237 * number + 2903 * asked$row + 577 * oracle) %% 4093
  letter <- function(place) code_letters[check %/% place %% 16 + 1]
  sprintf("%s-%d-%s%s%s", campaign$code, number, letter(256), letter(16), letter(1))
}

# The numbers of the requests with these ids. `where` says where each came from.
request_numbers <- function(campaign, ids, where, arg) {
  given <- tolower(trimws(as.character(ids)))
  number <- match(given, request_ids(campaign))
  bad <- which(is.na(number))[1L]
  if (!is.na(bad)) {
    cause <- if (!grepl(sprintf("^%s$", request_pattern), given[bad])) {
      "is not a request id"
    } else if (!startsWith(given[bad], campaign$code)) {
      "belongs to another campaign"
    } else {
      "was not made by this copy of the campaign; read the copy saved after that request"
    }
    stop_arg(arg, "cannot be used: in %s, \"%s\" %s.", where[bad], ids[bad], cause)
  }
  number
}
