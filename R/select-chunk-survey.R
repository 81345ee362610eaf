# The first pass over a pool in chunks, which fixes one model matrix for all.

# A row for each level of each factor in the formula, and for each end of each
# numeric column.
landmark_rows <- function(data, terms) {
  ends <- lapply(Filter(is.numeric, data), function(column) {
    (c(which.min(column), which.max(column)) - 1L) %% nrow(data) + 1L
  })
  levels <- lapply(as.list(attr(terms, "variables"))[-1L], function(variable) {
    # Such a term as poly() may fail on one chunk, and yet hold for the pool.
    column <- tryCatch(eval(variable, data, environment(terms)), error = function(e) NULL)
    if (is_categorical(column)) utils::head(which(!duplicated(column)), most_levels + 1L)
  })
  data[sort(unique(c(integer(), unlist(c(ends, levels))))), , drop = FALSE]
}

survey_of_chunk <- function(data, chunk, formula, count) {
  terms <- pool_terms(formula, data)
  constants <- Filter(is.atomic, as.list(environment(terms)))
  absent <- setdiff(all.vars(terms), c(names(data), names(constants)))
  if (length(absent) > 0L) stop("it lacks the column ", listing(absent, "`"), ".")
  survey <- list(rows = nrow(data), terms = terms)
  data <- data[data_variables(terms, data)]
  complete <- complete.cases(data, numeric(nrow(data)))
  if (!all(complete)) data <- data[complete, , drop = FALSE]
  for (name in names(Filter(function(v) is.numeric(v) && any(is.infinite(v)), data))) {
    stop("its column `", name, "` has an infinite value.")
  }
  c(survey, list(
    complete = nrow(data), landmarks = landmark_rows(data, terms),
    sample = data[evenly_spaced(nrow(data), count), , drop = FALSE],
    kinds = vapply(data, function(v) if (is.factor(v)) "character" else .MFclass(v), "")
  ))
}

# Adds each chunk's number of `rows`, which chunks are `used`, and the `blueprint`.
survey_chunks <- function(chunks) {
  count <- max(5000 %/% length(chunks$used), 5)
  surveys <- map_chunks(chunks, survey_of_chunk, formula = chunks$formula, count = count)
  chunks$rows <- vapply(surveys, `[[`, 0, "rows")
  complete <- vapply(surveys, `[[`, 0, "complete")
  chunks$used <- which(complete > 0)
  if (sum(complete) == 0) stop_arg("sources", "hold no row with all its predictors.")
  surveys <- surveys[chunks$used]
  check_same_columns(chunks, lapply(surveys, `[[`, "kinds"))
  terms <- surveys[[1L]]$terms
  landmarks <- landmark_rows(do.call(rbind, lapply(surveys, `[[`, "landmarks")), terms)
  samples <- lapply(surveys, function(survey) {
    share <- ceiling(count * survey$complete / max(complete))
    survey$sample[evenly_spaced(nrow(survey$sample), share), , drop = FALSE]
  })
  sample <- do.call(rbind, c(samples, list(landmarks)))
  if (ncol(sample) == 0L) sample <- data.frame(row.names = 1L)
  chunks$blueprint <- chunk_blueprint(terms, sample)
  chunks
}

check_same_columns <- function(chunks, kinds) {
  words <- c(character = "text", numeric = "numbers", logical = "logical values")
  for (i in seq_along(kinds)) {
    names <- union(names(kinds[[1L]]), names(kinds[[i]]))
    odd <- names[!(kinds[[i]][names] == kinds[[1L]][names]) %in% TRUE][1L]
    if (!is.na(odd)) {
      has <- function(kind) if (is.na(kind)) "no column" else c(na.omit(words[kind]), kind)[1L]
      stop_chunk(
        chunks, chunks$used[i], "has %s for `%s`, where chunk %d has %s.",
        has(kinds[[i]][odd]), odd, chunks$used[1L], has(kinds[[1L]][odd])
      )
    }
  }
}

chunk_blueprint <- function(terms, sample) {
  design <- pool_design(list(formula = formula(terms), data = sample), NULL, "sources")
  rows <- design$usable[evenly_spaced(length(design$usable), 3L)]
  for (row in rows) {
    doubled <- sample[c(row, row), , drop = FALSE]
    alone <- tryCatch(new_matrix(design$blueprint, doubled)$x, error = identity)
    if (!is.matrix(alone) || !isTRUE(all.equal(alone[1L, ], design$x[row, ]))) {
      stop_arg("formula", "has a term that depends on the other rows, so would differ by chunk.")
    }
  }
  design$blueprint
}
