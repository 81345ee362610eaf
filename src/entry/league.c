#include "family/league.h"
#include "entry/entry.h"

void fit_league(SEXP out, SEXP games) {
  const int n = (int)lw_number(games, "n_items");
  const int count = Rf_length(lw_field(games, "first"));
  const int n_oracles = (int)lw_number(games, "n_oracles");
  lw_require(n > 0 && Rf_length(lw_field(games, "oracle")) == count &&
                 Rf_length(lw_field(games, "second")) == count,
             "an oracle and two items for each game");
  const lw_league league = {
      .n_items = n,
      .n_games = count,
      .n_oracles = n_oracles,
      .oracle = lw_as_positions(lw_field(games, "oracle"), n_oracles),
      .first = lw_as_positions(lw_field(games, "first"), n),
      .second = lw_as_positions(lw_field(games, "second"), n),
      .offset = lw_as_doubles(lw_field(games, "offset"), count),
      .slope = lw_as_doubles(lw_field(games, "slope"), count),
      .slope_var = lw_as_doubles(lw_field(games, "slope_var"), count),
      .sd = lw_as_doubles(lw_field(games, "sd"), count),
      .low = lw_as_doubles(lw_field(games, "low"), count),
      .high = lw_as_doubles(lw_field(games, "high"), count),
      .guess = lw_as_doubles(lw_field(games, "guess"), count),
      .weight = lw_as_doubles(lw_field(games, "weight"), count),
      .item_var = lw_number(games, "item_var"),
      .more_var = lw_number(games, "more_var"),
      .lean_var = lw_number(games, "lean_var")};
  double *value = lw_put_doubles(out, "value", n + 1);
  double *own = lw_put_doubles(out, "own", n + 1);
  double *root = lw_put_matrix(out, "root", n + 1, lw_league_width(n));
  lw_fit_league(&league, value, own, root, lw_put_doubles(out, "score", count));
}
