-- The generated tables become files and are then discarded. The manifest is what the checks compare a load with.

CREATE SCHEMA delivery OPTIONS (description = 'What the synthetic files should hold');

CREATE TABLE delivery.manifest AS
SELECT 'sales' AS file, COUNT(*) AS row_count, ROUND(SUM(total), 2) AS control_total FROM liquor_sales.sales
UNION ALL SELECT 'store', COUNT(*), NULL FROM liquor_sales.store
UNION ALL SELECT 'category', COUNT(*), NULL FROM liquor_sales.category
UNION ALL SELECT 'convenience_store', COUNT(*), NULL FROM liquor_sales.convenience_store
UNION ALL SELECT 'county', COUNT(*), NULL FROM liquor_sales.county
UNION ALL SELECT 'vendor', COUNT(*), NULL FROM liquor_sales.vendor
UNION ALL SELECT 'item', COUNT(*), SUM(IF(ENDS_WITH(item, '77'), NULL, pack)) FROM liquor_sales.item AS i
UNION ALL SELECT 'orders', COUNT(DISTINCT CONCAT(store, date)), SUM(bottle_qty) FROM liquor_sales.sales WHERE date < '2023-04';
