// Package s3 is the artifacts.Backend for Amazon S3 and servers like it.
package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/pollux/pollux/artifacts"
)

// A Bucket is the objects below a prefix.
type Bucket struct {
	client       minio.Core
	name, prefix string
}

// Open prepares to use s3://bucket/prefix with the given settings. It sends no request.
func Open(address string, settings Settings) (*Bucket, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "s3" || u.Host == "" || u.User != nil || u.RawQuery != "" {
		return nil, errors.New("an S3 address is s3://bucket/prefix; credentials go in the AWS_* variables")
	}
	client, err := settings.client()
	return &Bucket{minio.Core{Client: client}, u.Host, strings.Trim(u.Path, "/")}, err
}

func (b *Bucket) String() string { return "s3://" + path.Join(b.name, b.prefix) }

func (b *Bucket) key(name string) string { return path.Join(b.prefix, name) }

// explain keeps the code of S3's answer, which names the cause better than its message.
func explain(err error) error {
	answer, ok := errors.AsType[minio.ErrorResponse](err)
	switch {
	case !ok:
		return err
	case answer.Code == minio.NoSuchKey:
		return fs.ErrNotExist
	case answer.Code == minio.InvalidAccessKeyID || answer.Code == minio.SignatureDoesNotMatch:
		return fmt.Errorf("%s: the credentials are wrong; check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or the profile", answer.Code)
	}
	return fmt.Errorf("%s: %w", answer.Code, err)
}

// Put implements artifacts.Backend. A body that can seek, with its size, is what
// lets the client retry, and send parts side by side without buffering them.
func (b *Bucket) Put(ctx context.Context, name string, body io.ReaderAt, size int64) error {
	_, err := b.client.Client.PutObject(ctx, b.name, b.key(name), io.NewSectionReader(body, 0, size), size, minio.PutObjectOptions{})
	return explain(err)
}

// Get implements artifacts.Backend.
func (b *Bucket) Get(ctx context.Context, name string) (io.ReadCloser, error) {
	body, _, _, err := b.client.GetObject(ctx, b.name, b.key(name), minio.GetObjectOptions{})
	return body, explain(err)
}

// Stat implements artifacts.Backend.
func (b *Bucket) Stat(ctx context.Context, name string) (artifacts.Object, error) {
	info, err := b.client.StatObject(ctx, b.name, b.key(name), minio.StatObjectOptions{})
	return artifacts.Object{Name: name, Size: info.Size, Modified: info.LastModified, Version: info.ETag}, explain(err)
}

// Delete implements artifacts.Backend.
func (b *Bucket) Delete(ctx context.Context, name string) error {
	return explain(b.client.RemoveObject(ctx, b.name, b.key(name), minio.RemoveObjectOptions{}))
}

// List implements artifacts.Backend.
func (b *Bucket) List(ctx context.Context, folder string) (objects []artifacts.Object, err error) {
	prefix := b.key(folder) + "/"
	for info := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		if info.Err != nil {
			return nil, explain(info.Err)
		}
		objects = append(objects, artifacts.Object{Name: folder + "/" + strings.TrimPrefix(info.Key, prefix), Size: info.Size, Modified: info.LastModified})
	}
	return objects, ctx.Err() // the iterator ends silently when cancelled
}
