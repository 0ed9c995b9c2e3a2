package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"
)

// Settings say how to reach S3.
type Settings struct {
	// Endpoint is a URL, or empty for Amazon's. An empty Region is asked of the bucket.
	Endpoint, Region string
	Credentials      *credentials.Credentials
	// Stall is how long a connection may carry nothing.
	Stall time.Duration
}

// The values of POLLUX_S3_CREDENTIALS.
const (
	// FromUser is the AWS variables, then the AWS files. Only a profile that names SSO or a process calls out.
	FromUser = "user"
	// FromInstance is the role of the EC2 instance, container or pod, asked of its metadata service.
	FromInstance = "instance"
	// Anonymous is none, for a public bucket.
	Anonymous = "anonymous"
)

// SettingsFromEnvironment reads the variables and files that the AWS command line reads.
// POLLUX_S3_CREDENTIALS chooses the source of credentials.
func SettingsFromEnvironment() (s Settings, err error) {
	profile := configProfile()
	s = Settings{
		Endpoint: cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), profile.Key("endpoint_url").String()),
		Region:   cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), profile.Key("region").String()),
		Stall:    20 * time.Second, // in each of three tries
	}
	switch source := cmp.Or(os.Getenv("POLLUX_S3_CREDENTIALS"), FromUser); source {
	case FromUser:
		s.Credentials, err = userCredentials()
	case FromInstance:
		s.Credentials = credentials.NewIAM("")
	case Anonymous:
		s.Credentials = credentials.NewStatic("", "", "", credentials.SignatureAnonymous)
	default:
		err = fmt.Errorf("POLLUX_S3_CREDENTIALS is %q; it must be %s, %s or %s", source, FromUser, FromInstance, Anonymous)
	}
	return s, err
}

func configProfile() *ini.Section {
	home, _ := os.UserHomeDir()
	config, err := ini.Load(cmp.Or(os.Getenv("AWS_CONFIG_FILE"), filepath.Join(home, ".aws", "config")))
	if err != nil {
		config = ini.Empty()
	}
	if name := cmp.Or(os.Getenv("AWS_PROFILE"), "default"); name != "default" {
		return config.Section("profile " + name)
	}
	return config.Section("default")
}

// userCredentials avoids the client's chain, which hides errors and falls back to no credentials.
func userCredentials() (*credentials.Credentials, error) {
	fromEnv := credentials.NewEnvAWS()
	if value, _ := fromEnv.GetWithContext(nil); value.SignerType != credentials.SignatureAnonymous {
		return fromEnv, nil
	} else if value.AccessKeyID != "" || value.SecretAccessKey != "" {
		return nil, errors.New("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither")
	}
	fromFiles := credentials.NewFileAWSCredentials("", "")
	value, err := fromFiles.GetWithContext(nil)
	if err == nil && value.AccessKeyID != "" {
		return fromFiles, nil
	}
	if ini.IsErrDelimiterNotFound(err) || ini.IsErrEmptyKeyName(err) {
		err = errors.New("an AWS file has a line that is not name = value") // the parser would quote it, secret and all
	}
	return nil, errors.Join(errors.New("found no S3 credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, "+
		"or POLLUX_S3_CREDENTIALS to instance or anonymous"), err)
}

func (s Settings) client() (*minio.Client, error) {
	endpoint, err := url.Parse(cmp.Or(s.Endpoint, "https://s3.amazonaws.com"))
	if err != nil || endpoint.Host == "" || endpoint.User != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || len(endpoint.Path) > 1 {
		return nil, errors.New("the S3 endpoint must be http://host:port or https://host, with no path or password")
	}
	transport, err := minio.DefaultTransport(endpoint.Scheme == "https")
	if err != nil {
		return nil, err
	}
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watchedConn{conn, s.Stall}, nil
	}
	return minio.New(endpoint.Host, &minio.Options{Creds: s.Credentials, Secure: endpoint.Scheme == "https", Region: s.Region, Transport: transport, MaxRetries: 3})
}

// A watchedConn fails when nothing has moved either way for a while. The client alone would wait for ever on a body.
type watchedConn struct {
	net.Conn
	stall time.Duration
}

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall)) // fails only on a closed connection, as the read will
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall))
	return c.Conn.Write(p)
}
