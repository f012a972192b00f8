/*
description: Life expectancy in 2010-2015. One row per state, from the tract file's totals.
columns:
  period: {type: STRING, doc: Always 2010-2015.}
*/
SELECT state, '2010-2015' AS period, life_expectancy, standard_error, band_low, band_high
FROM life_expectancy_bronze.tracts
WHERE county IS NULL AND tract_number IS NULL
