package slurm

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"
)

// A status is what squeue says of a job.
type status struct {
	id, state, node, reason string
	exit                    syscall.WaitStatus
	// granted has the time and memory that it got, which may be the partition's defaults.
	granted request
}

// The states that we tell apart.
const (
	pending     = "PENDING"
	completed   = "COMPLETED"
	failed      = "FAILED"
	cancelled   = "CANCELLED"
	outOfMemory = "OUT_OF_MEMORY"
	timeout     = "TIMEOUT"
	// gone is our word for a job that squeue does not list.
	gone = "GONE"
)

// ended is false of a state that it does not know, which leads on to one that it does.
func (s status) ended() bool {
	return slices.Contains([]string{completed, failed, cancelled, outOfMemory, timeout, gone, "NODE_FAIL", "BOOT_FAIL", "PREEMPTED", "DEADLINE", "REVOKED"}, s.state)
}

// squeueArgs ask by user, since an id that Slurm has forgotten would make the whole call fail.
func squeueArgs() []string {
	return []string{
		"--noheader", "--all", "--array", "--noconvert", "--states=all", fmt.Sprint("--user=", os.Getuid()),
		"--Format=Name:80|,ArrayJobID:20|,ArrayTaskID:20|,State:30|,exit_code:20|,TimeLimit:20|,MinMemory:20|,NodeList:80|,Reason:80",
	}
}

// A queue is the user's jobs, by their array's name and then their index.
type queue map[string]map[string]status

func readQueue(output string) queue {
	q := queue{}
	for _, row := range rows(output, 9) {
		if q[row[0]] == nil {
			q[row[0]] = map[string]status{}
		}
		q[row[0]][row[2]] = status{
			id: row[1], state: row[3], node: row[7], reason: row[8],
			exit: syscall.WaitStatus(number(row[4])), granted: request{minutes: minutes(row[5]), megabytes: number(row[6])},
		}
	}
	return q
}

// find falls back on the line without an index: a lone job's, or that of all in an array that were cancelled before they started.
func (q queue) find(array string, index int) (status, bool) {
	if s, ok := q[array][strconv.Itoa(index)]; ok {
		s.id += fmt.Sprint("_", index)
		return s, true
	}
	s, ok := q[array]["N/A"]
	return s, ok
}
