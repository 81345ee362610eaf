# What a saved campaign and its sheets depend on. To change any of it, raise the
# version, migrate in check_campaign(), and add a fixture to the tests.
campaign_format <- 3L

check_campaign <- function(campaign, arg = "campaign") {
  check_class(campaign, "label_campaign", "label_campaign()", arg)
  if (!isTRUE(campaign$format <= campaign_format)) {
    stop_arg(arg, "was saved by a later release of labelwise; update the package.")
  }
  # Format 2 adds the status "withdrawn"; the `capacity` of oracles who join later; `truth`,
  # `checks`, `learner`, `barred`, `cut`, `criteria` and further columns of the log, which may all
  # be absent; and `unnamed`: how many of the first requests and oracles have ids without a name.
  if (campaign$format < 2L) {
    capacity <- unique(campaign$oracles$capacity)
    campaign$capacity <- if (length(capacity) == 1L) capacity else Inf
    campaign$unnamed <- c(requests = nrow(campaign$requests), oracles = 0L)
  }
  # In format 3, `truth` has a column for each criterion, and `cut` may be a list named by them. It
  # adds `grades`, `top`, `weights`, `withdrawn` and `known_from`, which may all be absent.
  if (campaign$format < 3L && !is.null(campaign$truth)) {
    others <- matrix(NA_real_, length(campaign$truth), max(length(campaign$criteria) - 1L, 0L))
    campaign$truth <- unname(cbind(campaign$truth, others))
  }
  campaign$format <- campaign_format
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
  refuse_first(
    !vapply(values, function(x) is.atomic(x) && NROW(x) != n_rows, NA),
    "formula", "uses `%s`, which must be a column of the pool or a constant.", names(values)
  )
  attr(terms, "predvars") <- do.call(substitute, list(attr(terms, "predvars"), values))
  environment(terms) <- baseenv()
  blueprint$terms <- terms
  blueprint
}

# No vowels, so that no code is a word.
code_letters <- strsplit("bcdfghjkmnpqrstv", "")[[1L]]

request_pattern <- "[a-z]{5}-[0-9]+-[a-z]{3}(?:[a-z]{4})?"

is_request_id <- function(x) grepl(sprintf("^%s$", request_pattern), x, perl = TRUE)

in_letters <- function(number, count) {
  letter <- function(unit) code_letters[number %/% unit %% 16 + 1]
  do.call(paste0, lapply(16^((count - 1L):0), letter))
}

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
# row and oracle. The check exposes a sheet from another copy of the campaign. The code
# covers only the first oracles, so those who join later add four letters for their name.
request_ids <- function(campaign, number = seq_len(nrow(campaign$requests)), named = TRUE) {
  oracle <- match(campaign$requests$oracle[number], campaign$oracles$oracle)
  check <- (1237 * number + 2903 * campaign$requests$row[number] + 577 * oracle) %% 4093
  ids <- sprintf("%s-%d-%s", campaign$code, number, in_letters(check, 3L))
  named <- named & number > campaign$unnamed[["requests"]] & oracle > campaign$unnamed[["oracles"]]
  hash <- vapply(as_utf8(campaign$oracles$oracle[unique(oracle[named])]), function(name) {
    Reduce(function(sum, byte) (257 * sum + byte) %% 65521, as.integer(charToRaw(name)), 0)
  }, 0)
  letters <- in_letters(hash, 4L)[match(oracle[named], unique(oracle[named]))]
  replace(ids, named, paste0(ids[named], letters))
}

# The numbers of the requests with these ids; NA for others. A script that is run again
# may meet a sheet of format 1, whose ids lack the name: its `file` must then have it.
match_requests <- function(campaign, ids, file = NULL) {
  ids <- tolower(trimws(as.character(ids)))
  stated <- strtoi(gsub("[^0-9]", "", ids), 10L)
  stated <- stated[which(stated >= 1L & stated <= nrow(campaign$requests))]
  number <- stated[match(ids, request_ids(campaign, stated))]
  if (anyNA(number) && !is.null(file)) {
    old <- match(ids, request_ids(campaign, named = FALSE))
    oracle <- match(campaign$requests$oracle[old], campaign$oracles$oracle)
    stem <- tools::file_path_sans_ext(basename(as.character(file)))
    own <- which(is.na(number) & stem == sheet_stems(campaign$oracles$oracle)[oracle])
    number[own] <- old[own]
  }
  number
}

# As match_requests(), but all must match. `where` says where each came from.
request_numbers <- function(campaign, ids, where, arg, file = NULL) {
  number <- match_requests(campaign, ids, file)
  bad <- which(is.na(number))[1L]
  if (!is.na(bad)) {
    given <- tolower(trimws(as.character(ids[bad])))
    cause <- if (!is_request_id(given)) {
      "is not a request id"
    } else if (!startsWith(given, campaign$code)) {
      "belongs to another campaign"
    } else {
      "was not made by this copy of the campaign; read the copy saved after that request"
    }
    stop_arg(arg, "cannot be used: in %s, \"%s\" %s.", where[bad], text_start(given), cause)
  }
  number
}

# `requests` are ids, or a data frame with a `request` column.
given_requests <- function(campaign, requests) {
  check_given(requests)
  if (is.data.frame(requests)) requests <- requests[["request"]]
  if (is.null(requests)) stop_arg("requests", "must be request ids, or have a `request` column.")
  request_numbers(campaign, requests, paste("entry", seq_along(requests)), "requests")
}
