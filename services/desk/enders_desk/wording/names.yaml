given: [Adrian, Aisha, Alex, Amara, Andre, Anita, Bao, Beth, Camille, Carlos, Chidi, Dana, Darius, Devon, Elena,
  Emeka, Farah, Felix, Gwen, Hana, Hector, Imani, Ingrid, Isaac, Jamal, Joanna, Jordan, Kenji, Kiran, Leila, Lucas,
  Marcus, Maya, Mei, Miriam, Nadia, Noel, Omar, Paloma, Priya, Quinn, Rafael, Renee, Robin, Samir, Sofia, Tessa,
  Tomas, Valerie, Wesley, Yara, Yusuf]
family: [Abbott, Adeyemi, Alvarez, Bergstrom, Bianchi, Brennan, Calloway, Castillo, Chaudhry, Delgado, Dubois,
  Ellison, Fontaine, Garrity, Haddad, Halloran, Ibarra, Iwasaki, Jablonski, Kaplan, Kowalczyk, Lindqvist, Mahoney,
  Marchetti, Mbeki, Nakamura, Navarro, Novak, Okafor, Oyelaran, Pacheco, Petrov, Quintero, Rahman, Rosenthal,
  Sandoval, Sorensen, Tanaka, Thibodeaux, Underhill, Vasquez, Villanueva, Whitlock, Xiong, Yilmaz, Zielinski]
firm: [Alderbrook, Bluefield, Cedarline, Copperleaf, Dunmore, Eastgate, Fernhill, Granite Bay, Harbourside,
  Ironvale, Juniper Ridge, Kestrel Point, Larkspur, Millrace, Northfork, Oakhaven, Pinecrest, Quarry Lane,
  Redfern, Stonebridge, Tidewell, Westmarch]
trade: [Services, Supply, Partners, Group, Trading, Holdings]
eastern_city: ["Albany, NY", "Atlanta, GA", "Baltimore, MD", "Charlotte, NC", "Columbus, OH", "Hartford, CT",
  "Pittsburgh, PA", "Providence, RI", "Richmond, VA", "Tampa, FL"]
