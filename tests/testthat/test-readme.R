test_that("the README's example gives the values that plain R does", {
  readme <- test_path("..", "..", "README.md")
  skip_if_not(file.exists(readme))
  lines <- readLines(readme)
  from <- match("```r", lines)
  code <- parse(text = lines[from + seq_len(match("```", lines[-seq_len(from)]) - 1L)])
  session <- new.env(parent = globalenv())
  fits <- list()
  set.seed(1)
  for (step in code) {
    expect_no_warning(utils::capture.output(print(eval(step, session))))
    if (!is.null(session$fit)) fits[[class(session$fit)[1L]]] <- session$fit
  }
  loop <- fits$active_fit
  expect_lt(rmse(predict(loop, housing), housing$medv), sigma(lm(medv ~ rm + lstat + dis, housing)))
  expect_equal(utils::tail(loop$history$labels, 1L), 80)

  expect_identical(which(label_errors(fits$robust_lm)$flagged), c(5L, 20L))
  plain <- lm(quality ~ alcohol + sulphates + pH, session$wines[-c(5, 20), ])
  expect_equal(coef(fits$robust_lm), coef(plain), tolerance = 0.01)

  teams <- as.matrix(redshift[c("z_font", "z_pfor", "z_salv", "z_wikl")])
  expect_equal(coef(session$fit)[[1L]], mean(teams, na.rm = TRUE), tolerance = 0.005)
  expect_output(print(session$fit), "Higher than the rest: z_wikl[.]")
  middle <- apply(teams, 1L, median, na.rm = TRUE)
  expect_lt(median(abs(consensus_labels(session$fit)$estimate - middle)), 0.01)
})
