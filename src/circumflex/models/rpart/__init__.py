"""Classification and regression trees, as rpart grows and prunes them."""
