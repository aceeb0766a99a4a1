/** A space that is not the plain one, or is invisible. After other non-ASCII, as in emoji and Persian, joiners belong. */
export const ODD_SPACE = /(?:[\xa0\u1680\u2000-\u200b\u202f\u205f\u2060\u3000\ufeff]|(?<![\x80-\uffff])[\u200c\u200d])/;
