"""Expected results for the public data in the KNN_TEST_DATA directory."""

# As published for k = 1…11, of 1,797 test rows.
OPTDIGITS_CORRECT = [1761, 1750, 1758, 1754, 1759, 1757, 1755, 1755, 1756, 1753, 1759]

# File name, label column, usable row count and feature count.
TABLES = [
    ("iris.data", "column 5", 150, 4),
    ("Iris.csv", "Species", 150, 4),
    ("Iris_R_export.xlsx", "Species", 150, 4),
    ("penguins.csv", "species", 344, 7),
    ("data.csv", "diagnosis", 569, 30),
    ("winequality-red.csv", "quality", 1599, 11),
    ("train.csv", "Survived", 891, 7),
    ("fruit_data_with_colors.txt", "fruit_name", 59, 4),
    ("Heart.csv", "AHD", 303, 13),
    ("iris.arff", "class", 150, 4),
    ("titanic.tab", "survived", 2201, 3),
    ("vote.arff", "Class", 434, 16),
    ("wdbc.data", "column 2", 569, 30),
    ("german.csv", "column 21", 1000, 20),
    ("car.data", "column 7", 1728, 6),
    ("kidney_disease.csv", "classification", 400, 24),
    ("bd_manutencao.csv", "falhou", 300, 4),
    ("QteVie.csv", "Région", 36, 22),
]
