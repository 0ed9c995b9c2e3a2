package slurm

import "testing"

func TestReadingSqueue(t *testing.T) {
	// The lines are Slurm 22.05's, less their padding.
	q := readQueue(`a |1 |N/A |FAILED |1792 |2-02:00:00 |1536M |vm |NonZeroExitCode
b |2 |0 |RUNNING |0 |1:30:00 |100M |vm |None
b |2 |N/A |CANCELLED |0 |UNLIMITED |100M | |Resources
c |3 |1 |PENDING |0 |10:00 |100M | |PartitionTimeLimit
some|body's name |4 |N/A |RUNNING |0 |10:00 |100M |vm |None
`)
	for _, c := range []struct {
		array string
		index int
		want  status
	}{
		{"a", 0, status{"1", failed, "vm", "NonZeroExitCode", 7 << 8, request{megabytes: 1536, minutes: 3000}}},
		{"b", 0, status{"2_0", "RUNNING", "vm", "None", 0, request{megabytes: 100, minutes: 90}}},
		{"b", 1, status{"2", cancelled, "", "Resources", 0, request{megabytes: 100}}},
		{"c", 1, status{"3_1", pending, "", "PartitionTimeLimit", 0, request{megabytes: 100, minutes: 10}}},
		{"c", 0, status{}},
		{"some", 0, status{}},
	} {
		if got, _ := q.find(c.array, c.index); got != c.want {
			t.Errorf("%s %d: got %+v, want %+v", c.array, c.index, got, c.want)
		}
	}
}
