package geometry

import "math"

// theta is the largest ratio of a box's diagonal to its distance at which it is not opened.
const theta = 0.8

// cells are a tree of ever smaller boxes around points, laid out depth first.
type cells struct {
	all   []cell
	order []int32 // the points, by cell
}

type cell struct {
	x, y, count float64
	// reach is the squared distance from which its points may be taken as one.
	reach float64
	// end is the place of the first cell that is not inside it.
	end int
}

func (c *cells) build(points []Point) {
	for i := len(c.order); i < len(points); i++ {
		c.order = append(c.order, int32(i))
	}
	c.all = c.all[:0]
	c.add(points, c.order)
}

func (c *cells) add(points []Point, members []int32) {
	left, right, bottom, top, x, y := math.Inf(1), math.Inf(-1), math.Inf(1), math.Inf(-1), 0.0, 0.0
	for _, i := range members {
		p := &points[i]
		left, right, bottom, top, x, y = min(left, p[0]), max(right, p[0]), min(bottom, p[1]), max(top, p[1]), x+p[0], y+p[1]
	}
	at, count, width, height := len(c.all), float64(len(members)), right-left, top-bottom
	c.all = append(c.all, cell{x: x / count, y: y / count, count: count})
	if reach := width*width + height*height; reach > 1e-16 {
		axis, middle, below := 0, left+width/2, 0
		c.all[at].reach = reach / (theta * theta)
		if height > width {
			axis, middle = 1, bottom+height/2
		}
		for k, i := range members {
			if points[i][axis] < middle {
				members[k], members[below], below = members[below], i, below+1
			}
		}
		c.add(points, members[:below])
		c.add(points, members[below:])
	}
	c.all[at].end = len(c.all)
}

// repulsion returns the push of the others on a point, before normalisation, and the sum of their kernels.
func (c *cells) repulsion(p Point) (push Point, kernel float64) {
	var x, y float64
	for at, all := 0, c.all; at < len(all); {
		box := &all[at]
		dx, dy := p[0]-box.x, p[1]-box.y
		if square := dx*dx + dy*dy; square < box.reach {
			at++
		} else {
			q := 1 / (1 + square)
			weight := box.count * q
			kernel, x, y, at = kernel+weight, x+weight*q*dx, y+weight*q*dy, box.end
		}
	}
	return Point{x, y}, kernel - 1
}
