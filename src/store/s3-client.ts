import { S3Client, type S3ClientConfig } from '@aws-sdk/client-s3';
import { loadConfig, NODE_REGION_CONFIG_FILE_OPTIONS, NODE_REGION_CONFIG_OPTIONS } from '@smithy/core/config';

/** Each download holds a socket for as long as its reader likes, so any cap would let slow readers stall all else. */
const agent = { maxSockets: Number.POSITIVE_INFINITY };

function settingsForOtherServer(endpoint: string): S3ClientConfig {
  const { env } = process;
  // The SDK's own last resort is to ask EC2 where this machine is, which says nothing of another server.
  const region = { ...NODE_REGION_CONFIG_OPTIONS, default: env.AWS_DEFAULT_REGION || 'us-east-1' };
  return {
    endpoint,
    forcePathStyle: true,
    region: loadConfig(region, NODE_REGION_CONFIG_FILE_OPTIONS),
    // Many servers refuse the SDK's CRC headers. A request's signature still covers its body.
    ...(!env.AWS_REQUEST_CHECKSUM_CALCULATION && { requestChecksumCalculation: 'WHEN_REQUIRED' }),
    ...(!env.AWS_RESPONSE_CHECKSUM_VALIDATION && { responseChecksumValidation: 'WHEN_REQUIRED' }),
  };
}

/** `endpoint` is that of a server other than AWS. Credentials and region come from the SDK's usual sources. */
export function createS3Client(endpoint: string | undefined): S3Client {
  return new S3Client({
    ...(endpoint && settingsForOtherServer(endpoint)),
    requestHandler: { connectionTimeout: 5000, socketTimeout: 60_000, httpAgent: agent, httpsAgent: agent },
  });
}
