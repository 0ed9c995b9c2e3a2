package embeddings

// OriginsFile lies beside an embedding of two species, and has the columns gene, id and input.
const OriginsFile = "genes.tsv"

// Species are the values of its column input. One of them and a colon go before an id that both species have.
var Species = [2]string{"networks", "other"}
