# One draw for each power of the leverage on the grid of Sugiyama and Nakajima.
select_p_alice <- function(space, known, closed, n) {
  leverage <- pmax(pool_leverage(space), 1e-12)
  open <- setdiff(seq_along(leverage), closed)
  draws <- lapply(c(0:3 / 10, 40:60 / 100, 7:10 / 10), function(power) {
    picks <- open[order(rexp(length(open)) / leverage[open]^power)[seq_len(n)]]
    rows <- c(picks, known)
    weights <- leverage[rows]^-power
    weights <- weights / mean(weights)
    whitened <- space$x[rows, , drop = FALSE] %*% space$map
    list(picks = picks, weights = weights, variance = p_alice_variance(whitened, weights))
  })
  best <- draws[[which.min(vapply(draws, `[[`, 0, "variance"))]]
  structure(
    best$picks,
    weights = best$weights[seq_len(n)],
    labelled_weights = if (length(known)) best$weights[n + seq_along(known)]
  )
}

# tr(L L') with L = (X'WX)^-1 X'W: the variance of importance-weighted least squares on the whitened
# rows x, averaged over the pool.
p_alice_variance <- function(x, weights) {
  sum((weights * x %*% tcrossprod(normal_root(x, weights)))^2)
}
