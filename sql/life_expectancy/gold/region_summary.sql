/*
description: One row per census region and period. Places outside the regions have a null region.
columns:
  states: {type: INT64, doc: "How many states, counting the District of Columbia."}
  states_with_value: {type: INT64, doc: How many of them have a life expectancy.}
  mean_life_expectancy: {type: FLOAT64, doc: "Their mean, in years, not weighted by population."}
  gdp_thousands_usd: {type: INT64, doc: The sum of the states' real GDP. Null unless all are known.}
*/
SELECT
  region,
  period,
  COUNT(*) AS states,
  COUNT(life_expectancy) AS states_with_value,
  AVG(life_expectancy) AS mean_life_expectancy,
  IF(COUNT(gdp_thousands_usd) = COUNT(*), SUM(gdp_thousands_usd), NULL) AS gdp_thousands_usd
FROM life_expectancy_gold.merged_life_expectancy
GROUP BY region, period
