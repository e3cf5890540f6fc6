import type { IssueName } from '../../../domain/context/references.ts';
import type { Remark } from './conversation.ts';

export interface LinkedIssue {
  isPullRequest: boolean;
  isOpen: boolean;
  title: string;
  /** Its description. A change of the title counts as an edit. */
  opening: Remark;
  /** The newest 100, oldest first. */
  remarks: Remark[];
  olderRemarks: number;
}

/** A text as GitHub renders it, and as people see it. */
export interface Document {
  html?: string;
  text?: string;
}

interface Upload {
  /** The index of the document that has it. */
  from: number;
}

export interface Image extends Upload {
  extension: 'png' | 'jpg' | 'gif' | 'webp';
  bytes: Buffer;
}

export interface TextFile extends Upload {
  name: string;
  text: string;
}

export interface Uploads {
  images: Image[];
  files: TextFile[];
  /** Why each of the others was left out. No reason holds a URL. */
  skipped: (Upload & { name: string; reason: string })[];
}

/** What a conversation refers to. */
export interface LinkClient {
  /** Only from this repository or a public one. Any other is undefined, just as one that does not exist. */
  linkedIssue(issue: IssueName): Promise<LinkedIssue | undefined>;
  /** Those that GitHub has linked to the pull request, in this repository or a public one. */
  closingIssues(number: number): Promise<IssueName[]>;
  /** What REST does not tell of a pull request's reviews. */
  reviewContents(number: number): Promise<{ id: number; editedAt?: string; commentIds: number[] }[]>;
}

export interface UploadClient {
  /** Downloads the images and the text files that GitHub itself hosts. Never fails. */
  uploads(documents: Document[]): Promise<Uploads>;
}
