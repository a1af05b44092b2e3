"""Classification trees, as rpart grows and prunes them."""
