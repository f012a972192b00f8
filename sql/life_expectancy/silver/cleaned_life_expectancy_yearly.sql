/*
description: Life expectancy in single years. One row per state and year, for both sexes together.
columns:
  state: {doc: The state's name.}
*/
SELECT state, period, life_expectancy, standard_error, band_low, band_high
FROM life_expectancy_bronze.states_by_sex
WHERE sex = 'Total' AND UPPER(state) != 'UNITED STATES'
